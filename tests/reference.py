"""The picture as docs/scene.md defines it, by brute force in double precision.

It shares nothing with the renderer: no tables, no skipping, no lattice. Each ray is cut at every
box, and each part is integrated with many midpoints. It reads raw volumes, with explicit cameras and
transfer functions given as points.
"""

import itertools

import numpy as np

MIDPOINTS = 96
SHADING = {"ambient": 0.2, "diffuse": 0.8, "specular": 0.2, "shininess": 20}


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def transform_of(keys):
    if "matrix" in keys:
        return np.array(keys["matrix"], float)
    matrix = np.eye(4)
    matrix[:3, :3] *= keys.get("scale", 1)
    if "rotate" in keys:
        cross = np.cross(np.eye(3), unit(np.array(keys["rotate"]["axis"], float)))
        angle = np.radians(keys["rotate"]["degrees"])
        turn = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
        matrix[:3, :3] = turn @ matrix[:3, :3]
    matrix[:3, 3] = keys.get("translate", 0)
    return matrix


class Medium:
    def __init__(self, entry, folder):
        self.entry = entry
        self.size = np.array(entry["raw"]["size"])
        voxels = np.fromfile(folder / entry["file"], entry["raw"]["type"]).astype(float)
        self.voxels = voxels.reshape(self.size[::-1]).T
        placement = np.diag([*entry.get("spacing", [1, 1, 1]), 1.0])
        placement[:3, 3] = entry.get("origin", 0)
        to_world = transform_of(entry.get("transform", {})) @ placement
        self.to_index = np.linalg.inv(to_world)[:3]
        self.distance = entry["transfer"].get("distance", np.cbrt(abs(np.linalg.det(to_world))))

    def index_of(self, points):
        return points @ self.to_index[:, :3].T + self.to_index[:, 3]

    def crossing(self, origins, directions):
        start, slope = self.index_of(origins), directions @ self.to_index[:, :3].T
        with np.errstate(divide="ignore", invalid="ignore"):
            faces = np.stack([(-0.5 - start) / slope, (self.size - 0.5 - start) / slope])
        enter, leave = np.maximum(faces.min(0).max(-1), 0), faces.max(0).min(-1)
        return np.where(enter < leave, enter, 0), np.where(enter < leave, leave, 0)

    def linear(self, index):
        index = np.clip(index, 0, self.size - 1).T
        low = np.floor(index).astype(int)
        high = np.minimum(low + 1, self.size[:, None] - 1)
        sides = [[(low[a], 1 - part), (high[a], part)] for a, part in enumerate(index - low)]
        total, known = 0, 0
        for (x, wx), (y, wy), (z, wz) in itertools.product(*sides):
            weight = wx * wy * wz
            is_number = ~np.isnan(self.voxels[x, y, z])
            total = total + np.where(is_number, weight * self.voxels[x, y, z], 0)
            known = known + weight * is_number
        own = self.voxels[tuple(np.floor(index + 0.5).astype(int))]
        return np.where(np.isnan(own), np.nan, total / np.maximum(known, 1e-300))

    def lit(self, color, index, directions):
        light = SHADING | (self.entry["shading"] if self.entry["shading"] is not True else {})
        g = np.stack([self.linear(index + e) - self.linear(index - e) for e in np.eye(3)], -1)
        facing = np.abs((unit(g @ self.to_index[:, :3]) * directions).sum(-1, keepdims=True))
        shaded = color * (light["ambient"] + light["diffuse"] * facing)
        shaded += light["specular"] * facing ** light["shininess"]
        points = self.entry["transfer"]["opacity"]
        fade = np.linalg.norm(g, axis=-1, keepdims=True) / (0.002 * (points[-1][0] - points[0][0]))
        return color + np.minimum(fade, 1) * (shaded - color)

    def matter(self, points, directions):
        """Extinction and colour at points within the box."""
        index = self.index_of(points)
        is_nearest = self.entry.get("interpolation") == "nearest"
        value = self.linear(np.floor(index + 0.5) if is_nearest else index)
        transfer = self.entry["transfer"]
        known = np.nan_to_num(value)
        opacity = np.interp(known, *np.array(transfer["opacity"], float).T) * ~np.isnan(value)
        at, colors = zip(*transfer["color"], strict=True)
        color = np.stack([np.interp(known, at, channel) for channel in np.array(colors).T], -1)
        if self.entry.get("shading"):
            color = self.lit(color, index, directions)
        return -np.log(np.maximum(1 - opacity, 1e-6)) / self.distance, color


def rays_of(scene):
    width, height = scene["image"]["size"]
    camera = scene["camera"]
    position = np.array(camera["position"], float)
    forward = unit(camera["target"] - position)
    right = unit(np.cross(forward, camera.get("up", [0, 0, 1])))
    x, y = np.meshgrid(np.arange(width) + 0.5 - width / 2, height / 2 - np.arange(height) - 0.5)
    across = (x.reshape(-1, 1) * right + y.reshape(-1, 1) * np.cross(right, forward)) / height
    if camera.get("projection") == "orthographic":
        return position + across * camera["height"], forward + 0 * across
    spread = 2 * np.tan(np.radians(camera.get("fov", 30)) / 2)
    return position + 0 * across, unit(forward + across * spread)


def render(scene, folder):
    """Premultiplied RGBA on a scale of 0 to 255, or RGB if the background is opaque."""
    origins, directions = rays_of(scene)
    media = [Medium(entry, folder) for entry in scene["volumes"]]
    crossings = [medium.crossing(origins, directions) for medium in media]
    cuts = np.sort(np.concatenate(crossings), axis=0)
    light, through = np.zeros((len(origins), 3)), np.ones(len(origins))
    for start, end in itertools.pairwise(cuts):
        dt = (end - start)[:, None] / MIDPOINTS
        t = start[:, None] + dt * (np.arange(MIDPOINTS) + 0.5)
        extinction, glow = np.zeros(t.shape), np.zeros((*t.shape, 3))
        for medium, (enter, leave) in zip(media, crossings, strict=True):
            inside = (t > enter[:, None]) & (t < leave[:, None]) & (dt > 0)
            ray = np.nonzero(inside)[0]
            points = origins[ray] + t[inside, None] * directions[ray]
            sigma, color = medium.matter(points, directions[ray])
            extinction[inside] += sigma
            glow[inside] += sigma[:, None] * color
        depth = extinction * dt
        before = through[:, None] * np.exp(depth - np.cumsum(depth, 1))
        weight = before * -np.expm1(-depth) / np.maximum(extinction, 1e-300)
        light += (weight[..., None] * glow).sum(1)
        through = through * np.exp(-depth.sum(1))
    *ground, alpha = [*scene["image"].get("background", [0, 0, 0]), 1][:4]
    cover = 1 - through[:, None] * (1 - alpha)
    picture = np.minimum(light + through[:, None] * alpha * np.array(ground), cover)
    if alpha < 1:
        picture = np.concatenate([picture, cover], -1)
    return 255 * picture.reshape(*scene["image"]["size"][::-1], -1)
