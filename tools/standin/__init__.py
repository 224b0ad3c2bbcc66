"""A stand-in StarRocks cluster for Stream Load clients. See docs/standin.md."""
