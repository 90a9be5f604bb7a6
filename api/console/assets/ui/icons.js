// Line icons on a 16 by 16 grid.
import { svg } from '../lib/dom.js';

const outlines = {
  ontology: 'M1.5 6h4v4h-4zM10.5 1.5h4v4h-4zM10.5 10.5h4v4h-4zM5.5 8H8M10.5 3.5H8v9h2.5',
  objects: 'M8 1.5l5.8 3.2v6.6L8 14.5l-5.8-3.2V4.7zM2.4 4.8L8 8l5.6-3.2M8 8v6.3',
  query: 'M5 4L1.5 8 5 12M11 4l3.5 4-3.5 4M9.2 3L6.8 13',
  load: 'M8 10.5V2M4.8 5L8 1.8 11.2 5M2 10v4h12v-4',
  quality: 'M8 1.5l5.5 2v4.2c0 3.2-2.2 5.6-5.5 6.8-3.3-1.2-5.5-3.6-5.5-6.8V3.5zM5.6 8l1.7 1.7 3.2-3.4',
  approvals: 'M1.5 9l2-6.5h9l2 6.5v4.5h-13zM1.5 9H5l1 2h4l1-2h3.5',
  operations: 'M1 8.5h3L6 3l3.5 10.5 2-5H15',
  database: 'M2.5 3.7c0-2.9 11-2.9 11 0s-11 2.9-11 0v8.6c0 2.9 11 2.9 11 0V3.7M2.5 8c0 2.9 11 2.9 11 0',
  search: 'M2 7a5 5 0 1 0 10 0A5 5 0 1 0 2 7M10.7 10.7L14 14',
  alert: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1',
  info: 'M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 7.5V11M8 5.2v.1',
  lock: 'M3 7h10v7H3zM5.3 7V4.7a2.7 2.7 0 0 1 5.4 0V7',
  check: 'M3 8.5l3.3 3.3L13 4.5',
  close: 'M4 4l8 8M12 4l-8 8',
  plus: 'M8 3v10M3 8h10',
  minus: 'M3 8h10',
  fit: 'M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4',
  play: 'M4.5 2.8L13 8l-8.5 5.2z',
  download: 'M8 2v8.5M4.8 7.5L8 10.7l3.2-3.2M2.5 14h11',
  edit: 'M2.5 13.5l.7-3.2 7.8-7.8 2.5 2.5-7.8 7.8zM9.5 4L12 6.5',
  bolt: 'M9 1.5L3 9.2h4.5L7 14.5l6-7.7H8.5z',
  chevron: 'M6 4l4 4-4 4',
  theme: 'M13.5 9.7A6 6 0 1 1 6.3 2.5a5.2 5.2 0 0 0 7.2 7.2z',
  exit: 'M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3',
  file: 'M3.5 1.5h5.5l3.5 3.5v9.5h-9zM9 1.5V5h3.5',
  history: 'M2.2 8a5.8 5.8 0 1 0 1.9-4.3L2 5.7M2 2.5v3.2h3.2M8 5v3.2l2 1.3',
  menu: 'M2.5 4h11M2.5 8h11M2.5 12h11',
  filter: 'M2 3h12L9.5 8.5V13l-3-1.5v-3z',
  clock: 'M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 4.7V8l2.2 1.5',
};

export const icon = (name) => svg('svg.icon', { viewBox: '0 0 16 16', 'aria-hidden': 'true' }, svg('path', { d: outlines[name] }));
