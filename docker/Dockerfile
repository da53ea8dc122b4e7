# docker build -f docker/Dockerfile --target cpu .     (or --target cuda)
FROM python:3.11-slim-bookworm AS source
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY service service
COPY training training
COPY model_store model_store
RUN python -m venv /opt/coastlock

FROM source AS install-cpu
RUN /opt/coastlock/bin/pip install --no-cache-dir -c constraints.txt .

# The CUDA and cuDNN libraries come as wheels; the NVIDIA container toolkit adds the driver.
FROM source AS install-cuda
RUN /opt/coastlock/bin/pip install --no-cache-dir -c constraints.txt ".[cuda]"

FROM python:3.11-slim-bookworm AS runtime
# Redis lets a lone container take scans.
RUN apt-get update && apt-get install -y --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /tmp coastlock \
    && install -d -o coastlock -g coastlock -m 700 /data /data/models /var/cache/coastlock
USER 10001
# Listening beyond loopback, the service will not start without COASTLOCK_API_KEY.
ENV PATH=/opt/coastlock/bin:$PATH COASTLOCK_HOST=0.0.0.0 COASTLOCK_DATA_DIR=/data
# Numba passes over a cache that it cannot write to, so each image makes this one a volume.
ENV NUMBA_CACHE_DIR=/var/cache/coastlock
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/v2/health/live', trust_env=False).raise_for_status()"]
ENTRYPOINT ["coastlock"]
CMD ["serve"]

FROM runtime AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=install-cuda /opt/coastlock /opt/coastlock
RUN coastlock compile
VOLUME /var/cache/coastlock

FROM runtime AS cpu
COPY --from=install-cpu /opt/coastlock /opt/coastlock
RUN coastlock compile
VOLUME /var/cache/coastlock
