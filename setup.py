"""One package for both `pip install` and `colcon build`."""

from glob import glob

from setuptools import find_packages, setup

setup(
    name="meem_nav",
    version="0.1.0",
    description="Object and pose navigation for a Clearpath Husky, from an RGB-D camera",
    license="Apache-2.0",
    maintainer="meem_nav maintainers",
    maintainer_email="maintainers@users.noreply.meemnav.example",
    python_requires=">=3.10",
    packages=find_packages(include=["meem_nav", "meem_nav.*"]),
    package_data={"meem_nav": ["models/*", "config/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/meem_nav"]),
        ("share/meem_nav", ["package.xml"]),
        ("share/meem_nav/launch", glob("launch/*.launch.py")),
        ("share/meem_nav/config", glob("config/*")),
    ],
    install_requires=[
        "huggingface_hub>=1.0",
        "joblib>=1.3",
        "numba>=0.59",
        "numpy>=1.26",
        "opencv-python-headless>=4.8",
        "pillow>=10.1",
        "pydantic>=2.7",
        "pyyaml>=5.4",
        "rich>=13",
        "safetensors>=0.4",
        "scipy>=1.11",
        "timm>=1.0",
        "torch>=2.4",
        "torchvision>=0.19",
        "transformers>=5.0",
        "typer>=0.12",
    ],
    extras_require={
        "eval": ["scikit-fmm"],
        "mujoco": ["mujoco>=3.3"],
        "replay": ["rosbags>=0.10"],
        "test": [
            "hypothesis",
            "mujoco>=3.3",
            "mypy",
            "pytest",
            "pytest-xdist",
            "rosbags>=0.10",
            "ruff",
            "scikit-fmm",
            "types-PyYAML",
        ],
    },
    entry_points={"console_scripts": ["meem-nav = meem_nav.cli:main"]},
    zip_safe=False,
)
