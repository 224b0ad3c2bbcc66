"""What real StarRocks clusters answered, and the tools that record and replay it."""
