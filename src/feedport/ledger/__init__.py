"""Members, accounts, balances and the processes that change them."""
