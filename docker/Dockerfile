# Build from the repository's root: docker build -f docker/Dockerfile -t rpa-agent .
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        chromium-headless-shell fonts-liberation fonts-noto-cjk libnss3-tools tini \
    && rm -rf /var/lib/apt/lists/*

# PyPI's torch brings gigabytes of CUDA with it, so the CPU build goes in first.
COPY requirements.txt /source/
RUN pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu \
        "$(grep '^torch==' /source/requirements.txt)"
COPY pyproject.toml README.md LICENSE /source/
COPY rpa_agent /source/rpa_agent
COPY sites /source/sites
RUN pip install --no-cache-dir --constraint /source/requirements.txt /source \
    && useradd --create-home --uid 1000 rpa \
    && install -d -o rpa -g rpa /workspace
COPY --chown=rpa:rpa policies /workspace/policies
COPY --chown=rpa:rpa sites/esign/map.json /workspace/sites/esign/
COPY --chown=rpa:rpa sites/esign/tasks /workspace/tasks

USER rpa
WORKDIR /workspace
# Chromium's sandbox needs system calls that Docker's default profile refuses.
ENV RPA_SANDBOX=0
ENTRYPOINT ["tini", "--"]
CMD ["rpa", "worker"]
