"""What PyInstaller cannot find by following imports: the shipped models, and other data."""

from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("flyvec")
