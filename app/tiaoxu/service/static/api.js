// Talks to the service. A key is kept only for this tab.

export const useKey = (key) => sessionStorage.setItem("tiaoxu-key", key);

export async function call(path, body, signal) {
  const request = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...body, api_key: sessionStorage.getItem("tiaoxu-key") }),
  };
  const response = await fetch(path, { ...request, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The service cannot be reached.");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const message = reply?.error ?? `The service answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}
