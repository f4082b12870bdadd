// The key goes in a header and never in a cookie, so no other site can make a request with it.

export const session = { key: localStorage.getItem("key") ?? "", name: "", role: "" };

export async function api(path, body) {
  const response = await fetch(path, {
    method: body === undefined ? "GET" : "POST",
    headers: { "x-api-key": session.key, "content-type": "application/json" },
    body: body === undefined ? undefined : JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The server cannot be reached.")));
  const reply = JSON.parse((await response.text()) || "null", keepDigits);
  if (!response.ok) throw Object.assign(new Error(reply?.message ?? response.statusText), { status: response.status });
  return reply;
}

/** An approver must see a large integer as it is, and not as the nearest double. */
function keepDigits(_, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source ? context.source : value;
}

export const id = encodeURIComponent;
