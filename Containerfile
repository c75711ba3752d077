# Stockade and its audit, built and ready. docs/installing.md says how to run it.
FROM docker.io/library/debian:12-slim
COPY --from=docker.io/mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
WORKDIR /opt/stockade
COPY . .
RUN ci/install-toolchain \
    && bash -c 'source ci/common.sh && install_packages build audit' \
    && ci/build \
    && micromamba clean --all --yes \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb /root/.cache
ENV PATH=/opt/stockade/build/bin:/usr/local/lib/stockade-toolchain/bin:$PATH
CMD ["ci/audit"]
