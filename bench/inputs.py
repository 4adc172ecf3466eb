"""Made-up files of any size, in every format that is read."""

import json

import numpy as np
import pandas as pd
import xarray as xr

SENTENCE = "1\tI\tI\tPRON\t_\tCase=Nom\t2\tnsubj\t_\t_\n2\tsaw\tsee\tVERB\t_\t_\t0\troot\t_\t_\n3\tit\tit\tPRON\t_\tCase=Acc\t2\tobj\t_\t_\n\n"  # noqa: E501


def write_table(path, rows):
    rng = np.random.default_rng(0)
    groups = pd.Categorical.from_codes(rng.integers(0, 500, rows), [f"g{i}" for i in range(500)])
    frame = pd.DataFrame({"y": rng.integers(0, 2, rows), "g": groups})
    match path.suffix:
        case ".csv" | ".gz":
            frame.to_csv(path, index=False)
        case ".txt":
            frame.to_csv(path, index=False, sep=" ")
        case ".parquet":
            frame.to_parquet(path)
        case ".xlsx":
            frame.to_excel(path, index=False)
        case ".json":
            path.write_text(json.dumps({"N": rows, "y": frame.y.tolist()}))
        case ".conllu":
            path.write_text("# newdoc id = a-1\n" + SENTENCE * (rows // 3))
    return path


def write_draws(path, draws):
    pi = np.random.default_rng(0).beta(71, 31, (4, draws))
    match path.name:
        case "pi.npy":
            np.save(path, pi)
        case "draws.nc":
            posterior = xr.Dataset({"pi": (("chain", "draw"), pi)})
            xr.DataTree.from_dict({"posterior": posterior}).to_netcdf(path, engine="h5netcdf")
        case "table.csv":
            pd.DataFrame({"chain": np.repeat(range(4), draws), "pi": pi.ravel()}).to_csv(
                path, index=False
            )
        case "cmdstan.csv":
            path.write_text(
                "# stan_version_major = 2\n" + pd.DataFrame({"pi": pi.ravel()}).to_csv(index=False)
            )
        case "CODAindex.txt":
            path.write_text(f"pi 1 {draws}\n")
            for number, chain in enumerate(pi, 1):
                np.savetxt(path.with_name(f"CODAchain{number}.txt"), np.c_[np.arange(draws), chain])
    return path
