"""Clients for the lake of `firn serve --lake`, shared by the examples.

Every client gets its endpoint and keys here, so none of them can reach a real AWS account.
"""

from dataclasses import dataclass
from typing import Any

import boto3
from pyiceberg.catalog.glue import GlueCatalog
from pyiceberg.catalog.rest import RestCatalog

ACCOUNT = "000000000000"
REGION = "us-east-1"


@dataclass
class Lake:
    """A running lake, used as its administrator."""

    url: str = "http://127.0.0.1:4566"
    secret: str = "test"

    def aws(self, service: str) -> Any:  # noqa: ANN401 - boto3 builds its clients at run time
        """Return a boto3 client."""
        return boto3.client(
            service,
            endpoint_url=self.url,
            region_name=REGION,
            aws_access_key_id=ACCOUNT,
            aws_secret_access_key=self.secret,
        )

    def create_table_bucket(self, name: str, namespace: str) -> str:
        """Create a table bucket with one namespace, and return its ARN."""
        s3tables = self.aws("s3tables")
        arn: str = s3tables.create_table_bucket(name=name)["arn"]
        s3tables.create_namespace(tableBucketARN=arn, namespace=[namespace])
        return arn

    def federate(self) -> None:
        """Show every table bucket in Glue, under the catalog s3tablescatalog."""
        glue = self.aws("glue")
        if not glue.get_catalogs()["CatalogList"]:
            source = {"Identifier": f"arn:aws:s3tables:{REGION}:{ACCOUNT}:bucket/*", "ConnectionName": "aws:s3tables"}
            glue.create_catalog(Name="s3tablescatalog", CatalogInput={"FederatedCatalog": source})

    def rest_catalog(self, service: str, warehouse: str) -> RestCatalog:
        """Return a PyIceberg client of the REST endpoint of `glue` or `s3tables`."""
        signing = {"rest.sigv4-enabled": "true", "rest.signing-name": service, "rest.signing-region": REGION}
        return RestCatalog(service, uri=f"{self.url}/iceberg", warehouse=warehouse, **signing, **self._identity())

    def glue_catalog(self) -> GlueCatalog:
        """Return a PyIceberg client of Glue's own API."""
        properties: dict[str, Any] = {"glue.endpoint": self.url, **self.file_access()}
        return GlueCatalog("glue", **properties)

    def plain_catalog(self, warehouse: str = "warehouse") -> RestCatalog:
        """Return a PyIceberg client of the REST catalog that is not AWS's."""
        return RestCatalog("plain", uri=f"{self.url}/api/catalog", warehouse=warehouse, token=self.secret)

    def file_access(self) -> dict[str, str]:
        """Return the properties with which PyIceberg reads the lake's files without a catalog."""
        return {"s3.endpoint": self.url, **self._identity()}

    def _identity(self) -> dict[str, str]:
        return {"client.region": REGION, "client.access-key-id": ACCOUNT, "client.secret-access-key": self.secret}
