FROM python:3.13-slim
WORKDIR /app
COPY . .
RUN pip install --no-cache-dir -r requirements.txt -e ".[service]" \
    && useradd --create-home ladder && install -d -o ladder /data
USER ladder
VOLUME /data
EXPOSE 8100
HEALTHCHECK --interval=10s --timeout=10s --start-period=20s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8100/health')"]
# Listening beyond loopback needs LADDER_TOKEN in the environment.
ENTRYPOINT ["ladder", "serve", "--host", "0.0.0.0", "--port", "8100", "--data", "/data"]
