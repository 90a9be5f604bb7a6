// Runs in the console's page. It resolves to the texts whose contrast is under 4.5:1 in either theme, as WCAG 2
// defines it, and says if the page is wider than its window.
(() => {
  const failures = new Set();
  let measured = 0;
  const canvas = document.createElement('canvas').getContext('2d', { willReadFrequently: true });
  /** Paints colours over one another, and returns the relative luminance of the result. */
  function luminance(colours) {
    for (const colour of ['white', ...colours]) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255).map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  }
  function backgrounds(element) {
    if (!element) return [];
    const box = element.tagName === 'text' && element.parentNode.querySelector(':scope > rect');
    return [...backgrounds(element.parentElement ?? element.getRootNode().host), box ? getComputedStyle(box).fill : getComputedStyle(element).backgroundColor];
  }
  function measure(theme, element, text, pseudo) {
    const [style, behind] = [getComputedStyle(element, pseudo), backgrounds(element)];
    const [dark, light] = [luminance(behind), luminance([...behind, element instanceof SVGElement ? style.fill : style.color])].sort((a, b) => a - b);
    measured++;
    const ratio = (light + 0.05) / (dark + 0.05);
    if (ratio < 4.5) failures.add(`${theme}: “${text.slice(0, 30)}” in ${element.tagName}.${element.getAttribute('class')} has a contrast of ${ratio.toFixed(2)}`);
  }
  const elements = [document.body, document.querySelector('.editor')?.shadowRoot].flatMap((root) => [...root?.querySelectorAll('*') ?? []])
    .filter((element) => element.checkVisibility() && !element.matches(':disabled, title'));
  for (const theme of ['dark', 'light']) {
    document.documentElement.style.colorScheme = theme;
    for (const element of elements) {
      const text = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data).join('').trim() || element.value;
      if (text && typeof text === 'string') measure(theme, element, text);
      if (element.placeholder) measure(theme, element, element.placeholder, '::placeholder');
    }
  }
  if (measured < 10) failures.add('there is next to no text');
  for (const element of [document.documentElement, ...document.querySelectorAll('dialog, .card')]) {
    if (element.scrollWidth > element.clientWidth + 1) failures.add(`${element.tagName}.${element.className} is ${element.scrollWidth} wide, with room for ${element.clientWidth}`);
  }
  return [...failures];
})()
