"""Compressing responses, and scripts and styles only once."""

from cachelib import SimpleCache
from flask import Flask, Response, request
from flask_compress import Compress

from dashboard.access.guard import STATIC_ENDPOINTS

SMALLEST_COMPRESSED = 20_000  # smaller answers reach a hospital's browser sooner as they are


def install_compression(server: Flask) -> None:
    server.config.update(COMPRESS_REGISTER=False, COMPRESS_MIN_SIZE=SMALLEST_COMPRESSED)
    every_time = Compress(server)
    server.config.update(
        COMPRESS_CACHE_BACKEND=lambda: SimpleCache(default_timeout=0),
        COMPRESS_CACHE_KEY=lambda request: request.path,
    )
    once = Compress(server)

    @server.after_request
    def compress(response: Response) -> Response:
        is_static = request.endpoint in STATIC_ENDPOINTS and response.status_code == 200
        compressed: Response = (once if is_static else every_time).after_request(response)
        return compressed
