"""Writes the viewer's layouts, data/viewer/*.rbl, for which Rerun's C++ SDK has no functions.

docs/testing.md has the command that runs this with the plugin's version of Rerun.
"""

from pathlib import Path

import rerun.blueprint as rrb
from rerun.blueprint.datatypes import TextLogColumn, TimelineColumn

FOLDER = Path(__file__).parents[1] / "data/viewer"
BACKGROUND = (14, 16, 20)


def cloud_view(eye: rrb.EyeControls3D | None) -> rrb.Spatial3DView:
    return rrb.Spatial3DView(
        name="Cloud",
        origin="world",
        background=BACKGROUND,
        line_grid=False,
        eye_controls=eye,
        overrides={"world/lidar/weak_boxes": rrb.EntityBehavior(visible=False)},
    )


def overhead_view() -> rrb.Spatial3DView:
    """All around the vehicle, with the front camera looking up the screen."""
    entities = ("points", "instances", "boxes", "headings", "trails", "velocities")
    return rrb.Spatial3DView(
        name="From above",
        origin="world",
        contents=[f"+ $origin/lidar/{entity}" for entity in (*entities, "truth", "camera")],
        background=BACKGROUND,
        line_grid=False,
        eye_controls=rrb.EyeControls3D(
            position=(-3, 0, 90), look_target=(0, 0, 0), eye_up=(0, 0, 1)
        ),
    )


def camera_view(name: str, *entities: str) -> rrb.Spatial2DView:
    contents = [f"+ $origin/{entity}" for entity in ("picture", "frame", *entities)]
    return rrb.Spatial2DView(name=name, origin="image", contents=contents, background=BACKGROUND)


def text_views() -> list[rrb.View]:
    columns = rrb.TextLogColumns(
        timeline_columns=[
            TimelineColumn(name, visible=name == "scene")
            for name in ("scene", "time", "log_tick", "log_time")
        ],
        text_log_columns=[
            TextLogColumn(kind, visible=kind != "EntityPath")
            for kind in ("EntityPath", "LogLevel", "Body")
        ],
    )
    return [
        rrb.TextDocumentView(name="Scene", origin="status"),
        rrb.TextLogView(name="Log", origin="log", columns=columns),
    ]


def blueprint(
    left: rrb.View | rrb.Container, right: list[rrb.View], width: int, rows: list[int]
) -> rrb.Blueprint:
    """`left` takes `width` percent of the window, and `right` shares the rest as `rows` says."""
    column = rrb.Vertical(*right, row_shares=rows)
    return rrb.Blueprint(
        rrb.Horizontal(left, column, column_shares=[width, 100 - width]),
        rrb.BlueprintPanel(state="collapsed"),
        rrb.SelectionPanel(state="collapsed"),
        rrb.TimePanel(state="collapsed", timeline="scene", fps=10),
    )


def main() -> None:
    # The world is upright for any rig, so one place behind and above the camera suits all.
    eye = rrb.EyeControls3D(position=(-10, 0, 13), look_target=(15, 0, 0), eye_up=(0, 0, 1))
    cameras = [
        camera_view("2D boxes and masks", "boxes_2d", "unused_boxes_2d", "masks"),
        camera_view("3D boxes", "boxes_3d", "truth"),
    ]
    layouts = {
        "scene": blueprint(cloud_view(eye), [*cameras, *text_views()], 52, [31, 31, 22, 16]),
        "drive": blueprint(
            rrb.Vertical(cloud_view(eye), overhead_view()),
            [*cameras, *text_views()],
            52,
            [31, 31, 22, 16],
        ),
        # A bare cloud may have any size, so the viewer chooses where to look from.
        "cloud": blueprint(cloud_view(None), text_views(), 72, [50, 50]),
    }
    for name, layout in layouts.items():
        temporary = FOLDER / f".{name}.rbl"
        layout.save("frustum", temporary)
        temporary.replace(FOLDER / f"{name}.rbl")


if __name__ == "__main__":
    main()
