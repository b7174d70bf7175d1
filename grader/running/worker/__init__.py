"""The process that holds student code. The supervisor never imports this package."""
