# From the project's root: docker build -f docker/Dockerfile -t tiaoxu .
FROM python:3.15-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ make \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY constraints.txt ./
RUN python -m venv /opt/tiaoxu \
    && /opt/tiaoxu/bin/pip install --no-cache-dir --constraint constraints.txt camel-kenlm opencc
COPY pyproject.toml README.md ./
COPY app app
COPY models models
RUN /opt/tiaoxu/bin/pip install --no-cache-dir --constraint constraints.txt '.[files]'

FROM python:3.15-slim
RUN useradd --uid 10001 --no-create-home tiaoxu \
    && install --directory --owner tiaoxu /var/cache/tiaoxu /var/lib/tiaoxu
COPY --from=build /opt/tiaoxu /opt/tiaoxu
# Numba keys its cache on the CPU, so kernels compiled here must not name this machine's.
ARG CPU=generic
ENV PATH=/opt/tiaoxu/bin:$PATH \
    TIAOXU_CACHE_DIR=/var/cache/tiaoxu \
    TIAOXU_DOWNLOAD_DIR=/tmp/downloads \
    TIAOXU_HOST=0.0.0.0 \
    XDG_DATA_HOME=/var/lib \
    NUMBA_CPU_NAME=$CPU \
    NUMBA_CPU_FEATURES=""
USER 10001
# Compiles every serving kernel and unpacks the model.
RUN python -c "import tiaoxu; tiaoxu.Translator().warm_up()"
EXPOSE 8000
# http.client, unlike urllib, takes no proxy from the environment.
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ.get('TIAOXU_PORT') or 8000)); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tiaoxu"]
CMD ["serve"]
