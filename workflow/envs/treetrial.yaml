# The jobs' libraries under `--sdm conda`, as in requirements.lock. treetrial itself comes from the run.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - catboost==1.2.10
      - lightgbm==4.7.0
      - scikit-learn==1.9.1
      - xgboost-cpu==3.4.1; sys_platform == 'linux'
      - xgboost==3.4.1; sys_platform != 'linux'
      - clevercsv==0.8.5
      - holidays==0.111
      - jinja2==3.1.6
      - joblib==1.6.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.5.5
      - openpyxl==3.1.5
      - optuna==5.1.0
      - pandas==3.1.2
      - platformdirs==4.16.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - python-dateutil==4.0.0
      - ruamel-yaml==0.19.1
      - scipy==1.18.1
