"""Real databases behind one interface. They are filled without the code under test.

A table is a dictionary from a column's name to its kind of storage and its cells.
"""

import math
import os
import sqlite3
import uuid
from decimal import Decimal

import pandas as pd
import pytest

TYPES = {
    "text": "TEXT",
    "integer": "BIGINT",
    "double": "DOUBLE PRECISION",
    "single": "FLOAT4",
    "decimal": "DECIMAL(18, 2)",
    "fine decimal": "DECIMAL(12, 9)",
    "boolean": "BOOLEAN",
}


class Database:
    """`lax` is its type of text that ignores as many differences between letters as it can."""

    quote, placeholder = '"', "?"

    def quoted(self, name):
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def load(self, table):
        """Store a table under the name `loans`."""
        types = TYPES | {"lax": self.lax}
        columns = ", ".join(f"{self.quoted(n)} {types[kind]}" for n, (kind, _) in table.items())
        self.execute("DROP TABLE IF EXISTS loans")
        self.execute(f"CREATE TABLE loans ({columns})")
        rows = list(zip(*(cells for _, cells in table.values()), strict=True))
        values = ", ".join([f"({', '.join([self.placeholder] * len(table))})"] * len(rows))
        self.execute(f"INSERT INTO loans VALUES {values}", [cell for row in rows for cell in row])

    def execute(self, sql, *parameters):
        self.cursor.execute(sql, *parameters)

    def query(self, sql):
        self.execute(sql)
        rows = list(self.cursor.fetchall())
        return pd.DataFrame(rows, columns=[column[0] for column in self.cursor.description])

    def close(self):
        self.connection.close()


class SQLite(Database):
    dialect, lax, error = "sqlite", "TEXT COLLATE NOCASE", sqlite3.OperationalError

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")
        self.cursor = self.connection.cursor()
        # These serve a build without mathematics, and like PostgreSQL's they refuse to overflow.
        self.connection.create_function("EXP", 1, math.exp)
        self.connection.create_function("LN", 1, math.log)
        self.connection.create_function("SQRT", 1, math.sqrt)
        self.connection.create_function("POWER", 2, math.pow)

    def execute(self, sql, cells=()):
        super().execute(sql, [str(cell) if isinstance(cell, Decimal) else cell for cell in cells])


class DuckDB(Database):
    dialect, lax = "duckdb", "TEXT COLLATE NOCASE.NOACCENT"

    def __init__(self):
        import duckdb

        self.connection = self.cursor = duckdb.connect(config={"threads": 1})
        self.error = duckdb.Error


class PostgreSQL(Database):
    dialect, lax, placeholder = "postgres", "TEXT COLLATE lax", "%s"

    def __init__(self):
        address = _wanted("DEAP_LOGPOLY_POSTGRES", "a PostgreSQL connection string")
        import psycopg

        self.connection, self.error = psycopg.connect(address, autocommit=True), psycopg.Error
        self.cursor, self.schema = self.connection.cursor(), f"test_{uuid.uuid4().hex}"
        self.execute(f"CREATE SCHEMA {self.schema}; SET search_path = {self.schema}")
        self.execute(
            "CREATE COLLATION lax "
            "(provider = icu, locale = 'tr-u-ks-level1', deterministic = false)"
        )

    def close(self):
        self.execute(f"DROP SCHEMA {self.schema} CASCADE")
        super().close()


class MySQL(Database):
    dialect, lax, quote, placeholder = "mysql", "TEXT COLLATE utf8mb4_unicode_ci", "`", "%s"

    def __init__(self):
        socket = _wanted("DEAP_LOGPOLY_MYSQL", "the socket of a MySQL server")
        import pymysql

        self.connection = pymysql.connect(unix_socket=socket, user="root", autocommit=True)
        self.cursor, self.schema = self.connection.cursor(), f"test_{uuid.uuid4().hex}"
        self.error = pymysql.Error
        self.execute(f"CREATE DATABASE {self.schema}")
        self.execute(f"USE {self.schema}")

    def close(self):
        self.execute(f"DROP DATABASE {self.schema}")
        super().close()


class Spark(Database):
    dialect, quote = "spark", "`"

    def __init__(self):
        _wanted("DEAP_LOGPOLY_SPARK", "1")
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession

        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": "1",
        }
        self.session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        self.error = PySparkException

    def load(self, table):
        from pyspark.sql.types import DataType, StructField, StructType

        lax = "STRING COLLATE UNICODE_CI_AI"
        types = TYPES | {"text": "STRING", "lax": lax, "double": "DOUBLE", "single": "FLOAT"}
        fields = [StructField(n, DataType.fromDDL(types[kind])) for n, (kind, _) in table.items()]
        rows = list(zip(*(cells for _, cells in table.values()), strict=True))
        self.session.createDataFrame(rows, StructType(fields)).createOrReplaceTempView("loans")

    def execute(self, sql):
        self.session.sql(sql.replace("CREATE VIEW", "CREATE TEMPORARY VIEW"))

    def query(self, sql):
        result = self.session.sql(sql)
        return pd.DataFrame(map(tuple, result.collect()), columns=result.columns)

    def close(self):
        self.session.stop()


def _wanted(variable, value):
    return os.environ.get(variable) or pytest.skip(f"Set {variable} to {value}.")


DATABASES = {kind.dialect: kind for kind in (SQLite, DuckDB, PostgreSQL, MySQL, Spark)}
