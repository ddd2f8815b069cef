# One image for the scheduler, the workers and the client, so that their versions match.
# From the root of the repository: docker build -f cluster/Dockerfile -t factorscore .
FROM python:3.12-slim
COPY pyproject.toml README.md /src/
COPY factorscore /src/factorscore
ENV NUMBA_CACHE_DIR=/var/cache/numba
# Workers reuse the memory of small arrays. See docs/clusters.md.
ENV MALLOC_MMAP_THRESHOLD_=4194304 MALLOC_TRIM_THRESHOLD_=134217728
RUN pip install --no-cache-dir "/src[s3]" && useradd --create-home scorer && install -d -o scorer $NUMBA_CACHE_DIR
USER scorer
WORKDIR /home/scorer
# Compiles the kernels into the image.
RUN factorscore demo > /dev/null
CMD ["factorscore", "--help"]
