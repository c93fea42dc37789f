"""The MuJoCo back end: MJCF scenes, colour images and wheels that slip."""

from meem_nav.errors import InputError

GL_ADVICE = "sudo apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0"

try:
    import mujoco  # noqa: F401
except ModuleNotFoundError as error:
    raise InputError("this world needs MuJoCo: pip install 'mujoco>=3.3'") from error
except (ImportError, AttributeError, OSError, RuntimeError) as error:
    # MuJoCo loads the library that MUJOCO_GL names as it is imported.
    raise InputError(f"MuJoCo did not load ({error}): unset MUJOCO_GL, or {GL_ADVICE}") from error
