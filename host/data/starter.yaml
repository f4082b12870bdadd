# Paths count from this file's folder. Keys and passwords go in a file `.env` beside it, as NAME=value.
# Restart the server after you edit either.
db: stepgraph.db

input:
  # Save your shop's exports under names that start like these, such as "sales (1).csv". Amazon's, Shopify's and plain
  # tables are recognised by their headers. Where files overlap, the newest counts.
  sales: [exports/sales*]              # Eight weeks or more.
  inventory: [exports/inventory*]      # Without stock, remove the line.
  reviews: [exports/reviews*]          # Without reviews, remove the line, and the schedule `hazards`.
  skip_today: true                     # Report the last day that is over.
  out: reports
  # currency: GBP                      # For files that name none.
  # time_zone: Europe/London           # The shop's day.
  # encodings: {inventory: cp932}      # By kind or file name, for a file that you cannot save as CSV UTF-8.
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
  morning: {graph: operations, when: "09:00 UTC every day"}       # Put your zone for UTC, such as Asia/Tokyo.
  hazards: {graph: review-monitor, when: "09:10 UTC every day"}   # Alerts even if a bad file has stopped the digest.
serve:
  folders: [exports, reports]          # What the web page may read and write.
  # keys:                              # One for each person, so that the audit trail has names.
  #   - {name: Owner, role: approver, key_env: OWNER_KEY}
