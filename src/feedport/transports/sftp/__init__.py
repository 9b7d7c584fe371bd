"""Files on an SFTP server. Only `settings` and `pins` can be imported without loading asyncssh."""
