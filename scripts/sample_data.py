#!/usr/bin/env python3
"""Write the made-up tables that the wave and routing sample jobs read. Every run gives the same files."""

import csv
import gzip
import io
import json
import random
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from pathlib import Path

DATA = Path(__file__).resolve().parent.parent / "sample-jobs" / "data"

Row = list[object]

STORES = {
    "North": ["Harbour", "Old Mill", "Station"],
    "South": ["Airport", "Riverside"],
    "East": ["Market Hall", "Campus", "Ring Road"],
    "West": ["Seafront", "Castle Gate"],
}
PRODUCTS = {
    "Desk lamp": 34.50,
    "Kettle": 27.90,
    "Notebook": 4.25,
    "Rain jacket": 89.00,
    "Thermos": 18.75,
    "Umbrella": 12.00,
}


def write(name: str, header: str, rows: Iterable[Row]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header.split(), *rows])
    content = text.getvalue().encode()
    (DATA / name).write_bytes(gzip.compress(content, mtime=0) if name.endswith(".gz") else content)


def batches(rng: random.Random, sizes: list[int]) -> Iterator[tuple[date, str, str, int, str]]:
    """Till records in posting batches: day, region, product, quantity, and whether a batch ends."""
    total, done = sum(sizes), 0
    for size in sizes:
        for index in range(size):
            if index % 400 == 0:
                region = rng.choice(list(STORES))
            if index % 5 == 0:
                product = rng.choice(list(PRODUCTS))
            day = date(2026, 12, 1) + timedelta(days=31 * done // total)
            done += 1
            yield day, region, product, rng.choice([1, 1, 1, 1, 1, 2, 3]), "Y" if index == size - 1 else ""


def month_end(rng: random.Random) -> None:
    write(
        "orders.csv.gz",
        "day region product quantity amount last_in_batch",
        (
            [day, region, product, quantity, f"{quantity * PRODUCTS[product]:.2f}", last]
            for day, region, product, quantity, last in batches(rng, [90_000, 5_000, 5_000])
        ),
    )
    write(
        "returns.csv.gz",
        "day region product refund last_in_batch",
        (
            [day, region, product, f"{PRODUCTS[product]:.2f}", last]
            for day, region, product, _, last in batches(rng, [50_000, 90_000, 10_000])
        ),
    )


def sales(rng: random.Random) -> None:
    rows: list[Row] = []
    clock = datetime(2026, 12, 1, 9)
    for number in range(1, 601):
        clock += timedelta(minutes=rng.randint(5, 130))
        region, product, quantity = rng.choice(list(STORES)), rng.choice(list(PRODUCTS)), rng.randint(1, 6)
        amount = f"{quantity * PRODUCTS[product]:.2f}"
        rows.append([f"{number:06}", clock, region, rng.choice(STORES[region]), product, quantity, amount])
    write("sales.csv", "receipt sold_at region store product quantity amount", rows)
    (DATA / "shop.db").unlink(missing_ok=True)
    with sqlite3.connect(DATA / "shop.db") as database:
        columns = "receipt text, sold_at datetime, region text, store text, product text, quantity integer, amount real"
        database.execute(f"create table sales ({columns})")
        database.executemany("insert into sales values (?, ?, ?, ?, ?, ?, ?)", [list(map(str, row)) for row in rows])


def supplier_prices(rng: random.Random) -> None:
    """Price lists as a German spreadsheet saves them, and the product table that they refer to."""
    products = {f"{410 + 7 * index:05}": name for index, name in enumerate(PRODUCTS)}
    write("products.csv", "sku name", map(list, products.items()))
    (DATA / "preislisten").mkdir(exist_ok=True)
    for supplier in ("nord", "sued"):
        lines = [f"Preisliste {supplier.title()}", "", "Artikel;Menge;Preis;Gültig ab"]
        for sku, name in products.items():
            price = f"{100 * PRODUCTS[name] * rng.uniform(0.4, 0.6):,.2f}".translate(str.maketrans(",.", ".,"))
            lines.append(f"{sku};100;{price} €;{rng.randint(1, 28):02}.01.2027")
        (DATA / "preislisten" / f"{supplier}.csv").write_bytes("\r\n".join([*lines, ""]).encode("cp1252"))


def shipments(rng: random.Random) -> None:
    for week in ("2026-W51", "2026-W52"):
        parcels = [f"P{week[-2:]}-{number:03}" for number in range(1, 41)]
        rows: list[Row] = [[f"C{rng.randint(1, 3):02}", week, parcel, rng.randint(5, 300) / 10] for parcel in parcels]
        write(f"shipments-{week}.csv", "client week parcel weight_kg", rows)


def price_changes(rng: random.Random) -> None:
    days = [date(2026, 12, 1) + timedelta(days=step // 2) for step in range(24)]
    changed = [(day, rng.choice(list(PRODUCTS))) for day in days]
    rows: list[Row] = [[day, name, f"{PRODUCTS[name] * rng.uniform(0.9, 1.1):.2f}"] for day, name in changed]
    write("price-changes.csv", "valid_from product price", rows)


def journal(rng: random.Random) -> None:
    headers: list[Row] = []
    lines: list[Row] = []
    for offset in range(7):
        day = date(2026, 12, 14) + timedelta(days=offset)
        for _ in range(rng.randint(8, 20)):
            entry = f"JE-{len(headers) + 1:05}"
            headers.append([day, entry, rng.choice(["Sales", "Payroll", "Stock", "Rent"])])
            for _ in range(rng.randint(1, 3)):
                amount = rng.randint(500, 900_000) / 100
                lines.append([day, entry, rng.choice(["0410", "0620", "0735"]), f"{amount:.2f}"])
                lines.append([day, entry, rng.choice(["1200", "1400"]), f"{-amount:.2f}"])
    write("journal-headers.csv", "posted entry source", headers)
    write("journal-lines.csv", "posted entry account amount", lines)


def stock_counts(rng: random.Random) -> None:
    names = ["product", "counted", "expected"]
    records = []
    for store in STORES["North"]:
        counts = [(product, rng.randint(5, 80)) for product in rng.sample(list(PRODUCTS), 3)]
        lines = [{"fieldNames": names, "fieldValues": [p, n - rng.randint(0, 2), n]} for p, n in counts]
        records.append(json.dumps({"store": store, "lines": lines}) + "\n")
    (DATA / "stock-counts.jsonl").write_text("".join(records))


def statement_lines(rng: random.Random) -> None:
    """A month's invoices to the stores, which buy from the warehouse."""
    stores = [store for region in STORES.values() for store in region]
    addresses = {store: f"{rng.randint(1, 90)} {store} Way" for store in stores}
    rows: list[Row] = []
    for number in range(90):
        store, product = rng.choice(stores), rng.choice(list(PRODUCTS))
        sale = [date(2026, 12, 1) + timedelta(days=number // 3), f"INV-{4001 + number}", product]
        rows.append([f"{store} Stores", addresses[store], *sale, rng.randint(1, 24), f"{PRODUCTS[product]:.2f}"])
    write("statement-lines.csv", "customer address date invoice product quantity price", rows)


def forecast(_rng: random.Random) -> None:
    """What three stores sold of each product, with two columns to fill in."""
    sold: Counter[tuple[str, str]] = Counter()
    with (DATA / "sales.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            sold[row["store"], row["product"]] += int(row["quantity"])
    stores = sorted({store for store, _ in sold})[:3]
    rows: list[Row] = [[*key, units, "", ""] for key, units in sorted(sold.items()) if key[0] in stores]
    write("forecast.csv", "store Product December Forecast Status", rows)


def main() -> None:
    tables = (month_end, sales, supplier_prices, shipments, price_changes, journal, stock_counts, statement_lines)
    for table in (*tables, forecast):
        table(random.Random(1))


if __name__ == "__main__":
    main()
