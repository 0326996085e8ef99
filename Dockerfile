FROM debian:bookworm-slim AS base
# Process 1 must reap orphans and pass on signals, whichever command the image is given.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3 tini \
    && rm -rf /var/lib/apt/lists/*
ENV PATH=/opt/hardcast/bin:/usr/sbin:/usr/bin:/sbin:/bin

FROM base AS build
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3-venv
# Any of scip, cp-sat and cluster, with commas between them.
ARG EXTRAS=""
COPY . /source
RUN python3 -m venv /opt/hardcast \
    && pip install --no-cache-dir --constraint /source/requirements.lock "/source${EXTRAS:+[$EXTRAS]}" \
    && install /source/k8s/entrypoint.sh /opt/hardcast/bin/entrypoint
# A forecast compiles the kernels, and fails the build if its kind's model does not load.
RUN HARDCAST_CACHE_DIR=/opt/hardcast/cache entrypoint hardcast predict \
        /source/examples/tiny.cnf /source/examples/auction.txt /source/examples/penalty.nfg \
        /source/examples/petersen.col /source/examples/dominoes.cnf \
    && chmod -R a+rX /opt/hardcast

FROM base
COPY --from=build /opt/hardcast /opt/hardcast
ENV HOME=/tmp HARDCAST_CACHE_DIR=/tmp/hardcast
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000); c.request('GET', '/readyz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["tini", "--", "entrypoint"]
CMD ["hardcast", "serve", "--host", "0.0.0.0", "--port", "8000"]
