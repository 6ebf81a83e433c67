"""DICOM files for the tests and the fuzzer, made with pydicom."""

import io
import struct
from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid

AXIAL = [1, 0, 0, 0, 1, 0]


def item(**elements):
    made = pydicom.Dataset()
    for keyword, value in elements.items():
        if value is not None:
            setattr(made, keyword, value)
    return made


def decimals(numbers):
    return [f"{number:.9g}" for number in np.ravel(numbers)]


def dataset(**elements):
    usual = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": "1.2.3",
        "SeriesNumber": 1,
        "Modality": "CT",
    }
    made = item(**usual | elements)
    made.file_meta = pydicom.FileMetaDataset()
    made.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return made


def image(pixels, position=None, **elements):
    """The pixels are indexed [frame, row, column, sample], where the first and last are optional."""
    samples = elements.get("SamplesPerPixel", 1)
    *frames, rows, columns = pixels.shape[:-1] if samples > 1 else pixels.shape
    usual = {
        "Rows": rows,
        "Columns": columns,
        "NumberOfFrames": frames[0] if frames else None,
        "SamplesPerPixel": 1,
        "PlanarConfiguration": 0 if samples > 1 else None,
        "PhotometricInterpretation": "RGB" if samples > 1 else "MONOCHROME2",
        "BitsAllocated": 8 * pixels.itemsize,
        "BitsStored": 8 * pixels.itemsize,
        "HighBit": elements.get("BitsStored", 8 * pixels.itemsize) - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "PixelSpacing": [1, 1],
        "PixelData": pixels.tobytes(),
    }
    if position is not None:
        usual |= {"ImagePositionPatient": decimals(position), "ImageOrientationPatient": AXIAL}
    return dataset(**usual | elements)


def encoded(made):
    file = io.BytesIO()
    made.save_as(file, enforce_file_format=True)
    return file.getvalue()


def save(path, made):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(encoded(made))
    return path


def save_series(folder, voxels, depths=None, **elements):
    for k, pixels in enumerate(voxels):
        save(f"{folder}/{k}", image(pixels, [0, 0, depths[k] if depths else k], **elements))
    return folder


def frame_groups(position, **groups):
    return item(PlanePositionSequence=[item(ImagePositionPatient=decimals(position))], **groups)


def shared_groups(**measures):
    return [
        item(
            PlaneOrientationSequence=[item(ImageOrientationPatient=AXIAL)],
            PixelMeasuresSequence=[item(PixelSpacing=[1, 1], **measures)],
        )
    ]


def csa(**entries):
    packed = b"SV10\4\3\2\1" + struct.pack("<2i", len(entries), 77)
    for name, numbers in entries.items():
        packed += struct.pack("<64si4s3i", name.encode(), len(numbers), b"FD", 4, len(numbers), 77)
        for text in (f"{number} \0".encode() for number in numbers):
            packed += struct.pack("<4i", len(text), len(text), 77, len(text))
            packed += text + bytes(-len(text) % 4)
    return packed


def mosaic(voxels, first_position, normal):
    """Up to nine slices, 2 mm apart along the normal."""
    count, rows, columns = voxels.shape
    tiles = np.concatenate([voxels, np.zeros((9 - count, rows, columns), voxels.dtype)])
    sheet = tiles.reshape(3, 3, rows, columns).swapaxes(1, 2).reshape(3 * rows, 3 * columns)
    corner = np.subtract(first_position, [columns, rows, 0])
    made = image(sheet, corner, ImageType=["ORIGINAL", "MOSAIC"], SpacingBetweenSlices=2)
    header = csa(Other=[], NumberOfImagesInMosaic=[count], SliceNormalVector=normal)
    made.private_block(0x29, "SIEMENS CSA HEADER", create=True).add_new(0x10, "OB", header)
    return made


def segmentation(frames, kind="BINARY", step=1, numbers=(1, 300)):
    """Each frame is a segment's number, a depth and pixels. The segments are red, then blue."""
    labs = [(53.24, 80.09, 67.2), (32.3, 79.19, -107.86)]
    segments = [
        item(
            SegmentNumber=number,
            SegmentLabel=name,
            RecommendedDisplayCIELabValue=[
                round(x * 655.35),
                *(round(257 * (c + 128)) for c in ab),
            ],
        )
        for number, name, (x, *ab) in zip(numbers, ["Liver", "Rückenmark"], labs, strict=True)
    ]
    pixels = np.array([frame[2] for frame in frames], "u1")
    made = image(
        pixels,
        SOPClassUID=uid.SegmentationStorage,
        SpecificCharacterSet="ISO_IR 100",
        Modality="SEG",
        SegmentationType=kind,
        MaximumFractionalValue=200,
        SegmentSequence=segments,
        SharedFunctionalGroupsSequence=shared_groups(SpacingBetweenSlices=step),
        PerFrameFunctionalGroupsSequence=[
            frame_groups(
                [0, 0, depth], SegmentIdentificationSequence=[item(ReferencedSegmentNumber=number)]
            )
            for number, depth, _ in frames
        ],
    )
    if kind == "BINARY":
        made.BitsAllocated = made.BitsStored = 1
        made.PixelData = pydicom.pixels.pack_bits(pixels)
    return made


def rectangle(x, y, z):
    corners = [(x[0], y[0], z), (x[1], y[0], z), (x[1], y[1], z), (x[0], y[1], z)]
    return item(ContourGeometricType="CLOSED_PLANAR", ContourData=decimals(corners))


def structure_set(structures):
    """Maps each ROINumber to its contours. All structures are green."""
    return dataset(
        SOPClassUID=uid.RTStructureSetStorage,
        Modality="RTSTRUCT",
        StructureSetROISequence=[item(ROINumber=n, ROIName=f"organ {n}") for n in structures],
        ROIContourSequence=[
            item(ROIDisplayColor=[0, 255, 0], ContourSequence=contours, ReferencedROINumber=n)
            for n, contours in structures.items()
        ],
    )


def with_palette(indices, colors, first=0):
    made = image(indices, [0, 0, 0], PhotometricInterpretation="PALETTE COLOR")
    for c in range(3):
        made.add_new(0x281101 + c, "US", [len(colors) % 65536, first, 8 * colors.itemsize])
        made.add_new(0x281201 + c, "OW", colors[:, c].tobytes())
    return made


def modality_lut(first, entries):
    table = item()
    table.add_new("LUTDescriptor", "US", [len(entries), first, 16])
    table.add_new("LUTData", "OW", np.array(entries, "u2").tobytes())
    return [table]


def pet(injection="100000", dated=None, **elements):
    """The elements of 70 kg and 140 MBq, scanned one half-life after ten o'clock."""
    drug = item(
        RadiopharmaceuticalStartTime=injection,
        RadiopharmaceuticalStartDateTime=dated,
        RadionuclideTotalDose=140_000_000,
        RadionuclideHalfLife=3600,
    )
    return {
        "Modality": "PT",
        "Units": "BQML",
        "DecayCorrection": "START",
        "PatientWeight": 70,
        "SeriesDate": "20200301",
        "SeriesTime": "110000",
        "RadiopharmaceuticalInformationSequence": [drug],
    } | elements
