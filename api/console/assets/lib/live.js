// Keeps a screen up to date with what others do.

const intervalMs = 2000;

/**
 * Reads a value again and again while the page is in view, and calls show whenever it differs from the last.
 * Returns a function that reads it at once.
 * @template T
 * @param {AbortSignal} signal
 * @param {{first?: T, read: () => Promise<T>, show: (value: T) => void, fail?: (error: Error) => void}} watch
 * @returns {() => Promise<void>}
 */
export function keepCurrent(signal, { first, read, show, fail }) {
  let shown = JSON.stringify(first);
  let latest = 0;
  let timer = setTimeout(tick, first === undefined ? 0 : intervalMs);
  function tick() {
    if (!document.hidden) check();
  }
  async function check() {
    clearTimeout(timer);
    if (signal.aborted) return;
    const turn = ++latest;
    const counts = () => turn === latest && !signal.aborted;
    try {
      const value = await read();
      if (counts() && JSON.stringify(value) !== shown) {
        shown = JSON.stringify(value);
        show(value);
      }
    } catch (error) {
      // Without fail, the last value stays, and the frame around the screen says that it may be old.
      if (counts() && fail) {
        shown = '';
        fail(error);
      }
    }
    if (counts()) timer = setTimeout(tick, intervalMs);
  }
  document.addEventListener('visibilitychange', tick, { signal });
  return check;
}
