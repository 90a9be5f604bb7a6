// Light and dark. The page follows the system until the user chooses otherwise.

const item = 'ontic.theme';

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(item) ?? '';
}

export function toggleTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (localStorage.getItem(item) ?? system) === 'dark' ? 'light' : 'dark';
  if (next === system) localStorage.removeItem(item);
  else localStorage.setItem(item, next);
  applyTheme();
}
