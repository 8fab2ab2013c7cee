"""ZeroMQ: addresses, keys, the publishing end, and the request protocol. Imports nothing heavy."""
