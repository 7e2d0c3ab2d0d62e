FROM python:3.12
RUN pip install pytest
WORKDIR /app
