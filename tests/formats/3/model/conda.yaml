channels:
- conda-forge
dependencies:
- python=3.11.7
- pip
- pip:
  - mlflow==3.19.0
  - numba==0.68.1
  - numpy==2.4.6
  - pandas==3.1.2
  - pillow==13.0.0
  - pydantic==2.14.4
  - safetensors==0.8.0
  - torch==2.13.0
name: regsweep-model
