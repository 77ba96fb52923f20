from typing import NamedTuple
import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d, gaussian_filter1d, label
from chordwire.spectrum.axis import *
from chordwire_training.dictionary.coding import code_molecules
from chordwire_training.dictionary.harmonics import comb, dominant_pitches

P = dict(
    white=0.5,
    th=0.15,
    floor=0.05,
    span=5,
    det=0.25,
    run=6,
    minframes=10,
    iters=3,
    rounds=10,
    power=1.0,
    keep=0.25,
    lev=31,
    indep=0.0,
    own=0.0,
)


def prepare(X):
    X = X ** P["power"]
    avg = gaussian_filter1d(np.sqrt((X**2).mean(0)), 18)
    w = (np.maximum(avg / avg.max(), 0.03)) ** -P["white"]
    Y = X * w
    n = np.linalg.norm(Y, axis=1)
    lev = uniform_filter1d(maximum_filter1d(n, P["lev"]), P["lev"] // 2)
    lev = np.maximum(lev, 0.05 * np.percentile(n, 95))
    return (Y / lev[:, None]).astype(np.float32), w, lev


def code(Y, D):
    return code_molecules(Y, D, threshold=P["th"], floor=P["floor"], smoothing_frames=P["span"])


def learn(X, log=None):
    Y, w, lev = prepare(X)
    D = np.zeros((0, 300), np.float32)
    pit = np.zeros(0)
    R = Y
    tried = set()
    for rnd in range(P["rounds"]):
        Rp = np.maximum(R, 0)
        f, s = dominant_pitches(Rp, low_pitch=21, high_pitch=108)
        key = np.where(s > P["det"], np.rint(f), 0).astype(int)
        ids = np.r_[0, np.cumsum(np.diff(key) != 0)]
        key[np.bincount(ids)[ids] < P["run"]] = 0
        new = []
        for k in np.unique(key):
            fr = key == k
            if k == 0 or k in tried or fr.sum() < P["minframes"]:
                continue
            p = np.median(f[fr])
            tried.add(k)
            v = np.abs(np.linalg.svd(Rp[fr], full_matrices=False)[2][0]) * comb(p)
            D = np.vstack([D, v / np.linalg.norm(v)]).astype(np.float32)
            pit = np.r_[pit, p]
            new.append(k)
        if not new:
            break
        for it in range(P["iters"]):
            Z = code(Y, D)
            R = Y - Z @ D
            for j in range(len(D)):
                fr = np.flatnonzero(Z[:, j])
                if not len(fr):
                    continue
                E = R[fr] + np.outer(Z[fr, j], D[j])
                z = Z[fr, j]
                d = np.maximum(z @ E, 0) * comb(pit[j])
                d /= np.linalg.norm(d) + 1e-9
                z = np.maximum(E @ d, 0)
                D[j] = d
                Z[fr, j] = z
                R[fr] = E - np.outer(z, d)
        keep = (Z > P["keep"]).sum(0) >= P["minframes"]
        if log:
            log(rnd, new, "drop", np.rint(pit[~keep]))
        D, pit = D[keep], pit[keep]
        Z = code(Y, D)
        R = Y - Z @ D
    return D, pit, Z, lev, Y
