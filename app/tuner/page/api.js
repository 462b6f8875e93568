// Requests to the program. Addresses are relative, so each carries the token of the page's own.

/** The program answered, and said no. `key` names the control at fault, if any. */
export class Refusal extends Error {
  constructor({ message, key }) {
    super(message);
    this.key = key;
  }
}

async function checked(request) {
  const response = await request;
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  throw new Refusal(isJson ? await response.json() : { message: await response.text() });
}

const read = (name, parameters) => checked(fetch(`${name}?${new URLSearchParams(parameters)}`));

export const get = async (name, parameters = {}) => (await read(name, parameters)).json();

export const getPicture = async (parameters) => createImageBitmap(await (await read("picture", parameters)).blob());

export async function post(name, parameters = {}) {
  return (await checked(fetch(name, { method: "POST", body: new URLSearchParams(parameters) }))).json();
}

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Wraps a task so that it runs only for arguments that differ from the last, and one call at a time. Of the calls that
 * come meanwhile only the newest runs: a slow link skips pictures, and never falls behind.
 */
export function newest(task) {
  let wanted;
  let done;
  let isRunning = false;
  return async (...values) => {
    wanted = JSON.stringify(values);
    if (isRunning) return;
    isRunning = true;
    while (done !== wanted) {
      done = wanted;
      await task(...JSON.parse(done)).catch(reportError);
    }
    isRunning = false;
  };
}
