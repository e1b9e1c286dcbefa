# The builds beside this file are cut down to what the tests need, and use only its hash.
