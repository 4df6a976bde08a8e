"""The manual is true: its blocks run and print what it shows, its links lead somewhere, and its flags exist."""

import json
import re
import subprocess
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest
from harness import BINARY, ROOT, Firn
from local_lake import ACCOUNT, Lake
from manual import POLARIS, Reader, blocks
from markdown_it import MarkdownIt

GUIDES = sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))
PAGES = ["README.md", *GUIDES, "examples/README.md", "examples/dbt/README.md"]
SLOW = {"examples/dbt/README.md"}  # two dbt builds

A_SUITE = "It is a test suite of its own."
A_BENCHMARK = "It is a benchmark, which takes minutes and an idle machine."
INSTALLS = "It installs packages, which `make e2e` has installed."

# For each page, how each command or block begins that is not run, and why. Everything else is.
NOT_RUN = {
    "README.md": {"make test": A_SUITE},
    "docs/architecture.md": {"client": "It is a diagram."},
    "docs/clients.md": {
        "Driver=SnowflakeDSIIDriver": "The ODBC driver is in no package registry.",
        "snowsql": "SnowSQL is in no package registry.",
    },
    "docs/install.md": {
        "go mod edit": "It builds Firn again. test_install.py does so, in `make e2e-full`.",
        "go test": "The same.",
        "docker": "It needs a Docker engine. test_install.py runs the image's command line without one.",
    },
    "docs/lake.md": {"aws ": "The AWS CLI pins its own botocore. test_lake.py makes the same calls with boto3."},
    "docs/loading.md": {"go test": A_BENCHMARK},
    "docs/own-lake.md": {'{\n  "Version"': "Only AWS can judge a policy. test_the_policies_are_well_formed reads it."},
    "docs/performance.md": {"make bench": A_BENCHMARK, "go run ./bench": A_BENCHMARK},
    "docs/testing.md": {"go test": A_SUITE, "/tmp/logic.test": A_SUITE},
    "examples/README.md": {"python3 -m venv": INSTALLS},
    "examples/dbt/README.md": {"make build .tools": INSTALLS},
}


def a_dbt_project(reader):
    reader.save("dbt_project.yml", "name: my_project\nprofile: my_project\n")
    reader.save("models/sources.yml", "sources: [{name: shop, database: raw, tables: [{name: orders}]}]")
    model = "{{ config(grants={'select': ['analyst']}) }} SELECT SUM(amount) AS n FROM {{ source('shop', 'orders') }}"
    reader.save("models/revenue.sql", model)


def a_certificate(reader):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=firn -out chain.pem -keyout key.pem"
    subprocess.run(request.split(), cwd=reader.home, check=True, capture_output=True)


def a_lake_of_one_s_own(reader):
    """Another server's lake plays AWS, behind a profile, and Polaris. Each catalog has the table sales.orders."""
    secret = "my-client-secret"
    cloud = reader.enter_context(Firn("--lake-secret", secret, lake_port=reader.ports[POLARIS]))
    lake = Lake(cloud.lake.url, secret)
    profile = reader.save(".aws/credentials", f"[my-profile]\naws_access_key_id=me\naws_secret_access_key={secret}\n")
    reader.env |= {"AWS_ENDPOINT_URL": lake.url, "AWS_SHARED_CREDENTIALS_FILE": str(profile)}

    for bucket in ["my-lake", "my-catalog"]:
        lake.aws("s3").create_bucket(Bucket=bucket)
    lake.aws("glue").create_database(DatabaseInput={"Name": "sales", "LocationUri": "s3://my-lake/sales"})
    table_bucket = lake.create_table_bucket("my-tables", "sales")
    lake.federate()
    polaris = lake.plain_catalog("my-catalog")
    polaris.create_namespace("sales")
    rows = pa.table({"id": [1, 2], "placed": [date(2026, 1, 5)] * 2, "amount": [Decimal("19.90"), Decimal("5.00")]})
    for catalog in [lake.rest_catalog("glue", ACCOUNT), lake.rest_catalog("s3tables", table_bucket), polaris]:
        catalog.create_table("sales.orders", rows.schema).append(rows)


# What a page takes for granted that its reader has.
GIVEN = {"docs/dbt.md": a_dbt_project, "docs/operations.md": a_certificate, "docs/own-lake.md": a_lake_of_one_s_own}


@pytest.mark.parametrize("page", [pytest.param(p, marks=[pytest.mark.slow] * (p in SLOW)) for p in PAGES if blocks(p)])
def test_a_page_runs_from_top_to_bottom(page, tmp_path):
    with Reader(tmp_path, NOT_RUN.get(page, {})) as reader:
        if page in GIVEN:
            GIVEN[page](reader)
        reader.serve("firn serve --lake")
        for block in blocks(page):
            reader.follow(block)
        assert not reader.unused_excuses, "NOT_RUN names what the page no longer has"


def test_the_policies_are_well_formed():
    policies = [json.loads(block.text) for block in blocks("docs/own-lake.md") if block.language == "json"]
    assert policies
    for statement in [statement for policy in policies for statement in policy["Statement"]]:
        assert statement["Effect"] == "Allow" and statement["Action"]
        assert ("Resource" in statement) != ("Principal" in statement)


def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def links(page):
    inline = [child for token in parsed(page) for child in token.children or []]
    return [link.attrs["href"] for link in inline if link.type == "link_open" and "://" not in link.attrs["href"]]


def anchors(page):
    tokens = parsed(page)
    headings = [tokens[i + 1].content for i, token in enumerate(tokens) if token.type == "heading_open"]
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    source = ROOT / page
    for link in links(source):
        path, _, anchor = link.partition("#")
        target = source.parent / path if path else source
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_readme_lists_each_page_once():
    table = (ROOT / "README.md").read_text().partition("\n## Manual\n")[2]
    assert sorted(re.findall(r"\((docs/[\w-]+\.md)\)", table)) == GUIDES


@pytest.mark.parametrize(("command", "page"), [("serve", "docs/server.md"), ("sql", "docs/shell.md")])
def test_a_command_s_page_has_its_flags_and_no_others(command, page):
    usage = subprocess.check_output([BINARY, command, "--help"], text=True)
    flags = set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage.partition("\nFlags:")[2], re.MULTILINE))
    assert set(re.findall(r"(?<=`)--[a-z][\w-]+", (ROOT / page).read_text())) == flags - {"--help"}
