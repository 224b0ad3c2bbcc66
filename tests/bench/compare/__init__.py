"""libsrload beside the fastest things that a user could write instead: `make bench`."""
