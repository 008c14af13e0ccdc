"""Buckets, tokens and clusters that are set up in other than the plainest way."""

from __future__ import annotations

import socket
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import pytest
from azure.storage.blob import generate_blob_sas, generate_container_sas
from project import Project, orders
from relay import Answer, Relay, Request, failure
from servers import AZURE_ACCOUNT, AZURE_KEY, Azurite, Hdfs, Minio

EXPIRY = datetime.now(UTC) + timedelta(days=1)


def test_odd_keys_do_not_hide_the_other_files(project: Project, minio: Minio, relay: Relay) -> None:
    minio.put(f"{project.name}/a.csv", orders(3))
    real = minio.client.head_object(Bucket="bucket", Key=f"{project.name}/a.csv")
    details = f"<Size>{real['ContentLength']}</Size><ETag>{real['ETag']}</ETag>"
    details += f"<LastModified>{real['LastModified'].isoformat()}</LastModified>"
    # MinIO refuses to hold a key with an empty name in it, so the listing is made here.
    entries = [f"<CommonPrefixes><Prefix>{project.name}//</Prefix></CommonPrefixes>"]
    entries += [f"<Contents><Key>{project.name}/{name}</Key>{details}</Contents>" for name in ["Icon&#13;", "a.csv"]]
    listing = f"<ListBucketResult>{''.join(entries)}</ListBucketResult>".encode()
    relay.intercept = lambda request: (200, listing) if f"prefix={project.name}/" in unquote(request.path) else None
    security = minio.security | {"endpoint": relay.endpoint}
    project.job(None, "r.csv", security, {"source": f"s3://bucket/{project.name}/*.csv"}, if_exists="replace")
    project.run()
    assert (project.folder / "out/r.csv").read_bytes().count(b"\n") == 4
    assert "Icon" in project.run("--set", f"link.1.source=s3://bucket/{project.name}/*", code=1)


@pytest.mark.parametrize(
    ("keys", "headers"),
    [
        ({"encryption": "AES256"}, {"": "AES256"}),
        ({"kms_key_id": "alias/reports"}, {"": "aws:kms", "-aws-kms-key-id": "alias/reports"}),
    ],
)
def test_a_bucket_that_demands_headers(project: Project, keys: dict[str, str], headers: dict[str, str]) -> None:
    """The mock refuses the first write, so that only the headers of requests are under test."""
    with Relay(0) as mock:

        def answer(request: Request) -> Answer:
            if "list-type" in request.path:
                return 200, b"<ListBucketResult></ListBucketResult>"
            return failure(403, "AccessDenied") if request.method == "PUT" else failure(404, "NoSuchKey")

        mock.intercept = answer
        project.job(None)
        keys = keys | {"endpoint": mock.endpoint, "requester_pays": "true"}
        sets = [f"--set=output.security.{key}={value}" for key, value in keys.items()]
        env = {"AWS_ACCESS_KEY_ID": project.env["S3_ID"], "AWS_SECRET_ACCESS_KEY": project.env["S3_SECRET"]}
        project.run("--set=output.path=s3://bucket/r.csv", *sets, code=1, **env)
        mock.shutdown()
    assert {request.headers["x-amz-request-payer"] for request in mock.seen} == {"requester"}
    write = next(request for request in mock.seen if request.method == "PUT")
    assert {end: write.headers[f"x-amz-server-side-encryption{end}"] for end in headers} == headers


def test_a_sas_for_one_blob_reads_it(project: Project, azurite: Azurite) -> None:
    name = f"{project.name}/a.csv"
    azurite.put(name, orders(3))
    sas = generate_blob_sas(AZURE_ACCOUNT, "container", name, account_key=AZURE_KEY, permission="r", expiry=EXPIRY)
    project.job(None, "r.csv", {}, {"source": f"az://container/{name}"})
    project.run(AZURE_STORAGE_CONNECTION_STRING=f"BlobEndpoint={azurite.endpoint};SharedAccessSignature={sas}")
    assert (project.folder / "out/r.csv").read_bytes().count(b"\n") == 4


def test_a_sas_for_one_directory_on_a_service_without_blob_batch(project: Project, azurite: Azurite) -> None:
    """Azurite has no such tokens, so the relay holds a container's token to one directory."""
    sas = generate_container_sas(AZURE_ACCOUNT, "container", AZURE_KEY, permission="racwdl", expiry=EXPIRY)

    def refuse(request: Request) -> Answer | None:
        if "comp=batch" in request.path:
            return failure(400, "FeatureNotSupported")
        return None if project.name in request.path else failure(403, "AuthenticationFailed")

    with Relay(azurite.server.port) as relay:
        relay.intercept = refuse
        security = {"mode": "external", "token_env": "SAS", "account": AZURE_ACCOUNT}
        project.job(azurite, "r.csv", security | {"endpoint": f"{relay.endpoint}/{AZURE_ACCOUNT}"}, if_exists="replace")
        for _ in range(2):
            project.run(SAS=f"{sas}&sdd=1")
        relay.shutdown()
    assert list(azurite.files(project.name)) == ["r.csv"]


def test_a_silent_name_node_is_passed_over(project: Project, hdfs: Hdfs) -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {
            "dfs.ha.namenodes.cluster": "first,second",
            "dfs.namenode.rpc-address.cluster.first": f"127.0.0.1:{silent.getsockname()[1]}",
            "dfs.namenode.rpc-address.cluster.second": hdfs.root.removeprefix("hdfs://"),
        }
        xml = "".join(
            f"<property><name>{key}</name><value>{value}</value></property>" for key, value in settings.items()
        )
        project.write("conf/hdfs-site.xml", f"<configuration>{xml}</configuration>".encode())
        project.job(None)
        path = f"--set=output.path=hdfs://cluster/{project.name}/r.csv"
        project.run(path, HADOOP_CONF_DIR=str(project.folder / "conf"), HADOOP_USER_NAME="root")
    assert list(hdfs.files(project.name)) == ["r.csv"]
