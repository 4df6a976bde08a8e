"""Snowflake's Python connector logs in with a password, a key pair and a programmatic access token."""

import pytest
import snowflake.connector
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from harness import Firn


def new_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def current_user(firn, **credentials):
    with firn.connect(user="guide", **credentials) as connection:
        return connection.cursor().execute("SELECT CURRENT_USER()").fetchone()[0]


def test_each_credential():
    key = new_key()
    public = key.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    with Firn(lake_port=None) as firn:
        firn.execute(f"CREATE USER guide PASSWORD = 'ice axe' RSA_PUBLIC_KEY = '{public.decode()}'")
        [(_, token)] = firn.rows("ALTER USER guide ADD PROGRAMMATIC ACCESS TOKEN job")
        by_token = {"authenticator": "PROGRAMMATIC_ACCESS_TOKEN"}

        for right, wrong, message in [
            ({"password": "ice axe"}, {"password": "guess"}, "Incorrect username or password"),
            ({"private_key": key}, {"private_key": new_key()}, "JWT token is invalid"),
            (by_token | {"token": token}, by_token | {"token": token + "x"}, "access token is invalid"),
        ]:
            assert current_user(firn, **right) == "GUIDE"
            with pytest.raises(snowflake.connector.DatabaseError, match=message):
                current_user(firn, **wrong)
        assert "ice axe" not in firn.output() and token not in firn.output()
