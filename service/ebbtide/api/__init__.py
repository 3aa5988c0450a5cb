"""The gRPC face of the service: handlers, keys, validation and status codes."""
