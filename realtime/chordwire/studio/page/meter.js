// A level meter that rises at once and falls slowly.

import { clamp } from "./dom.js";

const FLOOR_DB = -60;
const FALL_DB_PER_S = 30;
// Converters stop a hair short of full scale.
const CLIPPING_PEAK = 0.99;
// Long enough for a player to look up from the instrument.
const ALARM_MS = 2000;

/**
 * @param {HTMLElement} element
 * @returns {(peak: number | null) => void} takes the largest sample; 1 is full scale
 */
export function meter(element) {
  let [levelDb, shownAt, clippedAt] = [FLOOR_DB, 0, -Infinity];
  return (sample) => {
    const [now, peak] = [performance.now(), sample ?? 1];
    const fallenDb = levelDb - (FALL_DB_PER_S * (now - shownAt)) / 1000;
    levelDb = clamp(Math.max(20 * Math.log10(peak), fallenDb), FLOOR_DB, 0);
    shownAt = now;
    if (peak >= CLIPPING_PEAK) clippedAt = now;
    element.style.setProperty("--level", (1 - levelDb / FLOOR_DB).toFixed(2));
    element.classList.toggle("clipping", now - clippedAt < ALARM_MS);
  };
}
