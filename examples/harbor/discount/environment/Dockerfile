FROM python:3.12
RUN pip install pytest==8.4.2
COPY repo /testbed
WORKDIR /testbed
RUN git init -q && git add -A && git -c user.name=acme -c user.email=acme@example.com commit -qm Start && git tag base
