// What this tab keeps over a reload: the text, the choices, the key and unsaved typing.

/** @type {Map<string, string>} For when the browser's storage is full or switched off. */
const inMemory = new Map();

/** @param {string} name */
export function kept(name) {
  try {
    return inMemory.get(name) ?? sessionStorage.getItem(`tiaoxu-${name}`) ?? "";
  } catch {
    return "";
  }
}

/**
 * @param {string} name
 * @param {string} value
 */
export function keep(name, value) {
  inMemory.set(name, value);
  try {
    if (value) sessionStorage.setItem(`tiaoxu-${name}`, value);
    else sessionStorage.removeItem(`tiaoxu-${name}`);
  } catch {
    // It then lasts until a reload.
  }
}
