# Paths count from this file's folder. Keys and passwords go in a file `.env` beside it, as NAME=value.
db: stepgraph.db

input:
  # Save your shop's exports under these names. Amazon's, Shopify's and plain tables are recognised by their headers.
  sales: [exports/sales.csv]
  inventory: [exports/inventory.csv]   # Without stock or reviews, remove the line.
  reviews: [exports/reviews.csv]
  out: reports
  # currency: GBP                      # For files that name none.
  # time_zone: Europe/London           # The shop's day.
  # encoding: cp932                    # For files that are not UTF-8.
  # language: ja
  # lead_time: 14                      # Days from an order to its arrival.
  # ignore_skus: [POSTAGE]

# Where the digest and the requests for approval go.
# notifiers:
#   team: {kind: slack, url_env: SLACK_URL}
#   owner: {kind: email, url: "smtp://mail.example.com:587", from: shop@example.com, to: [me@example.com],
#           user: shop, password_env: SMTP_PASSWORD}

# For `stepgraph serve`, which shows its address and key.
schedules:
  morning: {graph: operations, when: "09:00 UTC every day"}   # Put your zone for UTC, such as Asia/Tokyo.
serve:
  folders: [exports, reports]          # What the web page may read and write.
  # notify: [team]
  # keys:                              # One for each person, so that the audit trail has names.
  #   - {name: Owner, role: approver, key_env: OWNER_KEY}
