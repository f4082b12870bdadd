"""The daily report's figures for a plain sales table, in pandas."""

import json
import sys

import pandas as pd


def money(rows: pd.DataFrame) -> dict[str, str]:
    sums = rows.groupby("currency", observed=True).cents.sum().abs()
    return {str(currency): f"{cents // 100}.{cents % 100:02}" for currency, cents in sums.items() if cents}


def figures(rows: pd.DataFrame) -> dict[str, object]:
    sold = rows[rows.quantity > 0]
    units = sold.groupby("sku", observed=True).quantity.sum().rename(index=str).sort_index()
    return {
        "revenue": money(sold),
        "discounts": {},
        "refunds": money(rows[rows.quantity < 0]),
        "orders": int(sold.order_id.nunique()),
        "units": int(units.sum()),
        "top_sku": units.idxmax(),
        "top_sku_units": int(units.max()),
    }


lines = pd.read_csv(
    sys.argv[1],
    usecols=["date", "order_id", "sku", "quantity", "price", "currency"],
    dtype={"sku": "category", "currency": "category"},
    parse_dates=["date"],
)
lines["cents"] = (lines.price * 100).round().astype("int64") * lines.quantity
day = lines.date.dt.normalize()
age = (day.max() - day).dt.days
report = {name: figures(lines[age == back]) for name, back in (("day", 0), ("last_week", 7), ("last_year", 364))}
print(json.dumps({**report, "total": figures(lines)}))
