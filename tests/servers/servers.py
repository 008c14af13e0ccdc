"""Real servers on loopback, each with a client of its makers' own to check what was written."""

from __future__ import annotations

import base64
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any

import boto3
from azure.storage.blob import BlobServiceClient
from botocore.exceptions import ClientError

INSTALLED = Path(os.environ["SHEETWAVE_SERVERS"])
S3_ID, S3_SECRET, REGION = "dummy-key-id", "dummy-secret-key", "eu-west-1"
AZURE_ACCOUNT, AZURE_KEY = "reports", base64.b64encode(b"a dummy account key for the tests").decode()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def eventually(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


class Process:
    """A server that is ready once its port is open."""

    def __init__(self, command: list[str], port: int, folder: Path, **env: str) -> None:
        self.command, self.port, self.folder, self.env = command, port, folder, env
        self.endpoint = f"http://127.0.0.1:{port}"
        self.start()

    def start(self) -> None:
        log = self.folder / f"{self.port}.log"
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), **self.env}
        with log.open("ab") as out:
            self.process = subprocess.Popen(self.command, cwd=self.folder, env=env, stdout=out, stderr=out)

        def is_open() -> bool:
            assert self.process.poll() is None, log.read_text()
            with socket.socket() as caller:
                return caller.connect_ex(("127.0.0.1", self.port)) == 0

        eventually(is_open, self.command[0])

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


class Store:
    """A place for files. Folders are names below its root."""

    root: str
    security: dict[str, str]

    def files(self, folder: str) -> dict[str, bytes]:
        """All that is below the folder, hidden and unfinished files too."""
        raise NotImplementedError

    def put(self, name: str, content: bytes) -> None:
        raise NotImplementedError


def files_in(folder: Path) -> dict[str, bytes]:
    """A local folder's files. An empty folder counts as one, since no run should leave any."""
    paths = [path for path in folder.rglob("*") if path.is_file() or not any(path.iterdir())]
    return {path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else b"" for path in paths}


def s3_client(endpoint: str, service: str = "s3") -> Any:
    keys = {"aws_access_key_id": S3_ID, "aws_secret_access_key": S3_SECRET}
    return boto3.client(service, endpoint_url=endpoint, region_name=REGION, **keys)


class MinioProcess(Process):
    """MinIO opens its port before it has set up its disk, and refuses requests until then."""

    def start(self) -> None:
        super().start()
        client = s3_client(self.endpoint)

        def answers() -> bool:
            try:
                client.list_buckets()
            except ClientError as error:
                if error.response["ResponseMetadata"]["HTTPStatusCode"] != HTTPStatus.SERVICE_UNAVAILABLE:
                    raise
                return False
            return True

        eventually(answers, "MinIO to set up its disk")


class Minio(Store):
    root = "s3://bucket"

    def __init__(self, folder: Path) -> None:
        port, self.data = free_port(), folder / "data"
        self.server = MinioProcess(
            [str(INSTALLED / "minio/bin/minio"), "server", "--address", f"127.0.0.1:{port}", str(self.data)],
            port,
            folder,
            MINIO_ROOT_USER=S3_ID,
            MINIO_ROOT_PASSWORD=S3_SECRET,
            MINIO_SITE_REGION=REGION,
            MINIO_UPDATE="off",
            MINIO_BROWSER="off",
            MINIO_CALLHOME_ENABLE="off",
        )
        keys = {"mode": "external", "access_key_env": "S3_ID", "secret_key_env": "S3_SECRET"}
        self.security = {**keys, "region": REGION, "endpoint": self.server.endpoint}
        self.client = s3_client(self.server.endpoint)
        self.client.create_bucket(Bucket="bucket")

    def files(self, folder: str) -> dict[str, bytes]:
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket="bucket", Prefix=f"{folder}/")
        keys = [item["Key"] for page in pages for item in page.get("Contents", [])]
        return {key[len(folder) + 1 :]: self.client.get_object(Bucket="bucket", Key=key)["Body"].read() for key in keys}

    def put(self, name: str, content: bytes) -> None:
        self.client.put_object(Bucket="bucket", Key=name, Body=content)

    def unfinished_uploads(self) -> int:
        """From its disk, since MinIO forgets to list them after a restart."""
        return len(list(self.data.glob(".minio.sys/multipart/*/*/xl.meta")))


class Azurite(Store):
    root = "az://container"

    def __init__(self, folder: Path) -> None:
        port = free_port()
        command = [
            str(INSTALLED / "azurite/node_modules/.bin/azurite-blob"),
            "--location",
            str(folder),
            "--silent",
        ]
        command += [
            "--blobHost",
            "127.0.0.1",
            "--blobPort",
            str(port),
            "--disableTelemetry",
            "--skipApiVersionCheck",
        ]
        self.server = Process(command, port, folder, AZURITE_ACCOUNTS=f"{AZURE_ACCOUNT}:{AZURE_KEY}")
        self.endpoint = f"{self.server.endpoint}/{AZURE_ACCOUNT}"
        self.security = {"mode": "external", "secret_key_env": "AZ_KEY", "account": AZURE_ACCOUNT}
        self.security["endpoint"] = self.endpoint
        key = {"account_name": AZURE_ACCOUNT, "account_key": AZURE_KEY}
        self.client = BlobServiceClient(self.endpoint, key).create_container("container")

    def files(self, folder: str) -> dict[str, bytes]:
        names = [blob.name for blob in self.client.list_blobs(f"{folder}/", include=["uncommittedblobs"])]
        return {name[len(folder) + 1 :]: self.client.download_blob(name).readall() for name in names}

    def put(self, name: str, content: bytes) -> None:
        self.client.upload_blob(name, content, overwrite=True)


class Hdfs(Store):
    def __init__(self, folder: Path) -> None:
        port, data_port = free_port(), free_port()
        self.folder, self.conf, self.root, self.security = (
            folder,
            folder / "conf",
            f"hdfs://127.0.0.1:{port}",
            {},
        )
        for page in ("hdfs", "datanode", "static"):
            (self.conf / "webapps" / page).mkdir(parents=True)
        settings = {
            "fs.defaultFS": self.root,
            "hadoop.tmp.dir": str(folder / "data"),
            "dfs.replication": "1",
            "dfs.webhdfs.enabled": "false",
            "dfs.namenode.http-address": "127.0.0.1:0",
            "dfs.namenode.datanode.registration.ip-hostname-check": "false",
            "dfs.datanode.hostname": "localhost",
            "dfs.datanode.address": f"127.0.0.1:{data_port}",
            "dfs.datanode.ipc.address": "127.0.0.1:0",
            "dfs.datanode.http.address": "127.0.0.1:0",
        }
        xml = "".join(
            f"<property><name>{key}</name><value>{value}</value></property>" for key, value in settings.items()
        )
        for name in ("core-site.xml", "hdfs-site.xml"):
            (self.conf / name).write_text(f"<configuration>{xml}</configuration>")
        self.java = ["java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true"]
        self.java += [
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-cp",
            f"{self.conf}:{INSTALLED}/hadoop/pyspark/jars/*",
        ]
        name_node = "org.apache.hadoop.hdfs.server.namenode.NameNode"
        self.tool(name_node, "-format", "-force", "-nonInteractive").check_returncode()
        self.name_node = Process([*self.java, name_node], port, folder)
        self.data_node = Process([*self.java, "org.apache.hadoop.hdfs.server.datanode.DataNode"], data_port, folder)
        eventually(lambda: self.shell("-put", "-f", "-", "/ready", content=b"x").returncode == 0, "a data node")

    def tool(self, *words: str, content: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([*self.java, *words], cwd=self.folder, input=content, capture_output=True, check=False)

    def shell(self, *words: str, content: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return self.tool("org.apache.hadoop.fs.FsShell", *words, content=content)

    def files(self, folder: str) -> dict[str, bytes]:
        copy = self.folder / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        done = self.shell("-get", f"/{folder}", str(copy))
        assert done.returncode == 0 or b"No such file" in done.stderr, done.stderr
        return files_in(copy)

    def put(self, name: str, content: bytes) -> None:
        self.shell("-put", "-f", "-", f"/{name}", content=content).check_returncode()
