"""The command line. It parses arguments, calls actions and prints."""
