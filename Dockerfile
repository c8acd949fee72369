FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
ENV UV_PROJECT_ENVIRONMENT=/opt/memsteward UV_COMPILE_BYTECODE=1
RUN uv sync --locked --no-dev --no-editable

FROM python:3.12-slim
RUN useradd --system --create-home memsteward \
    && install -d -o memsteward -m 700 /data /cache
COPY --from=build /opt/memsteward /opt/memsteward
ENV PATH=/opt/memsteward/bin:$PATH MEMSTEWARD_HOME=/data MEMSTEWARD_CACHE=/cache
USER memsteward
VOLUME /data /cache
EXPOSE 8000
ENTRYPOINT ["memsteward"]
CMD ["web", "--host", "0.0.0.0"]
