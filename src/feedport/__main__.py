from feedport.cli.main import main

main()
