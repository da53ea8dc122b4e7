"""The durable scan queue: Redis Streams, its workers, and a private Redis."""
