# From the repository's root: docker build -f deploy/Dockerfile -t segue .
FROM python:3.11-slim

# Add `local` for the embedded models, and `ray` for a Ray cluster.
ARG EXTRAS=postgres,webrtc

# The embedded language model's library needs OpenMP, which the slim image lacks.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE requirements-all.lock /source/
COPY src /source/src
RUN pip install --no-cache-dir --constraint /source/requirements-all.lock "/source[${EXTRAS}]" \
    && useradd --create-home --uid 10001 segue \
    && install -d -o segue /data

USER segue
WORKDIR /data
VOLUME /data
ENV SEGUE_HOST=0.0.0.0 SEGUE_DATA_DIR=/data SEGUE_MODELS_DIR=/data/models PYTHONUNBUFFERED=1
EXPOSE 8000
HEALTHCHECK --start-period=5m \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
ENTRYPOINT ["segue"]
CMD ["serve"]
