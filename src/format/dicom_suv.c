/* DICOM: converting PET to standardised uptake values, by body weight. */
#include <stdlib.h>
#include <time.h>

#include "base/exact.h"
#include "format/dicom.h"

#define DIGITS "0123456789"

enum { DAY_SECONDS = 24 * 60 * 60, DATE_DIGITS = 8, MAX_HALF_LIVES = 30 };

/* Reads YYYYMMDD as days since 1970. */
static double parse_date(const char *text) {
    struct tm date = {0};
    if (strspn(text, DIGITS) < DATE_DIGITS || !strptime(text, "%4Y%2m%2d", &date))
        return NAN;
    return (double)timegm(&date) / DAY_SECONDS;
}

/* Reads HHMMSS.FFFFFF, whose later parts may be missing. Old files have colons between them. */
static double parse_time(const char *text) {
    double seconds = NAN;
    for (int unit = 3600; unit && strspn(text, DIGITS) >= 2; unit /= 60) {
        seconds = (unit == 3600 ? 0 : seconds) + unit * (10 * (text[0] - '0') + text[1] - '0');
        text += 2 + (text[2] == ':');
    }
    return *text == '.' ? seconds + fmin(strtod(text, NULL), 1) : seconds;
}

static mv_dicom_time read_time(mv_dicom_node node, mv_dicom_tag date, mv_dicom_tag time) {
    return (mv_dicom_time){parse_date(mv_dicom_get_text(node, date).text),
                           parse_time(mv_dicom_get_text(node, time).text)};
}

static mv_dicom_time read_injection(mv_dicom_node drug) {
    mv_dicom_text both = mv_dicom_get_text(drug, MV_TAG_RADIOPHARMACEUTICAL_START_DATE_TIME);
    mv_dicom_time dated = {parse_date(both.text), parse_time(both.text + DATE_DIGITS)};
    if (!isnan(dated.day + dated.seconds))
        return dated;
    return (mv_dicom_time){
        NAN, parse_time(mv_dicom_get_text(drug, MV_TAG_RADIOPHARMACEUTICAL_START_TIME).text)};
}

void mv_dicom_read_uptake(mv_dicom_uptake *uptake, mv_dicom_node root) {
    mv_dicom_node drug = mv_dicom_first(root, MV_TAG_RADIOPHARMACEUTICAL_INFORMATION_SEQUENCE);
    *uptake = (mv_dicom_uptake){
        .units = mv_dicom_is(root, MV_TAG_UNITS, "BQML")   ? MV_PET_BQML
                 : mv_dicom_is(root, MV_TAG_UNITS, "GML")  ? MV_PET_GML
                 : mv_dicom_is(root, MV_TAG_UNITS, "CNTS") ? MV_PET_CNTS
                                                           : MV_PET_OTHER,
        .decay = mv_dicom_is(root, MV_TAG_DECAY_CORRECTION, "START")   ? MV_DECAY_START
                 : mv_dicom_is(root, MV_TAG_DECAY_CORRECTION, "ADMIN") ? MV_DECAY_ADMIN
                                                                       : MV_DECAY_OTHER,
        .grams = 1000 * mv_dicom_get_number(root, MV_TAG_PATIENT_WEIGHT, 0),
        .dose = mv_dicom_get_number(drug, MV_TAG_RADIONUCLIDE_TOTAL_DOSE, 0),
        .half_life = mv_dicom_get_number(drug, MV_TAG_RADIONUCLIDE_HALF_LIFE, 0),
        .philips_factor = mv_dicom_get_number(root, MV_TAG_PHILIPS_SUV_FACTOR, 0),
        .injection = read_injection(drug),
        .series = read_time(root, MV_TAG_SERIES_DATE, MV_TAG_SERIES_TIME),
        .acquisition = read_time(root, MV_TAG_ACQUISITION_DATE, MV_TAG_ACQUISITION_TIME)};
}

/* If either time has no date, both are taken to be on one day. */
static double seconds_between(mv_dicom_time from, mv_dicom_time to) {
    double days = to.day - from.day;
    return (isnan(days) ? 0 : days * DAY_SECONDS) + to.seconds - from.seconds;
}

/* The series' time, or the earliest acquisition if that is sooner. */
static mv_dicom_time start_of_scan(const mv_dicom_series *series) {
    mv_dicom_time start = series->slices[0]->image->uptake.series;
    for (size_t i = 0; i < series->count; i++) {
        mv_dicom_time acquired = series->slices[i]->image->uptake.acquisition;
        if (isnan(start.seconds) || seconds_between(start, acquired) < 0)
            start = acquired;
    }
    return start;
}

static bool fail_missing(const char *what, mv_error *error) {
    return mv_fail(error, "suv needs %s, which the series lacks; leave out \"suv\"", what);
}

static bool decay_dose(const mv_dicom_uptake *uptake, mv_dicom_time start, double *dose,
                       mv_error *error) {
    if (uptake->half_life <= 0)
        return fail_missing("RadionuclideHalfLife", error);
    if (isnan(uptake->injection.seconds))
        return fail_missing("RadiopharmaceuticalStartTime", error);
    if (isnan(start.seconds))
        return fail_missing("SeriesTime or AcquisitionTime", error);
    double seconds = seconds_between(uptake->injection, start);
    if (seconds < 0 && isnan(uptake->injection.day + start.day))
        seconds += DAY_SECONDS;
    /* A dynamic scan may start a little before the injection. */
    double half_lives = seconds / uptake->half_life;
    if (half_lives < -1 || half_lives > MAX_HALF_LIVES)
        return mv_fail(error, "suv: RadiopharmaceuticalStartDateTime lies after the scan or long "
                              "before it; the dates may have been changed to hide them");
    *dose *= mv_exp(-M_LN2 * half_lives);
    return true;
}

static bool find_factor(const mv_dicom_uptake *uptake, mv_dicom_time start, double *factor,
                        mv_error *error) {
    *factor = uptake->units == MV_PET_CNTS ? uptake->philips_factor : 1;
    if (uptake->units == MV_PET_OTHER)
        return fail_missing("Units of BQML, GML or CNTS", error);
    if (uptake->units != MV_PET_BQML)
        return *factor > 0 || fail_missing("Philips' factor (7053,1000) for Units of CNTS", error);
    double dose = uptake->dose;
    if (uptake->grams <= 0)
        return fail_missing("PatientWeight", error);
    if (dose <= 0)
        return fail_missing("RadionuclideTotalDose", error);
    if (uptake->decay == MV_DECAY_OTHER)
        return fail_missing("a DecayCorrection of START or ADMIN", error);
    if (uptake->decay == MV_DECAY_START && !decay_dose(uptake, start, &dose, error))
        return false;
    *factor = uptake->grams / dose;
    return true;
}

bool mv_dicom_convert_to_suv(const mv_dicom_series *series, mv_error *error) {
    const mv_dicom_slice *first = series->slices[0];
    if (first->image->modality->modality != MV_MODALITY_PET ||
        mv_dicom_components(&first->source) > 1)
        return mv_fail(error, "suv is for the values of PET, and this series has none; leave out "
                              "\"suv\"");
    mv_dicom_time start = start_of_scan(series);
    for (size_t i = 0; i < series->count; i++) {
        mv_dicom_slice *slice = series->slices[i];
        double factor;
        if (!find_factor(&slice->image->uptake, start, &factor, error))
            return false;
        slice->source.slope *= factor;
        slice->source.intercept *= factor;
    }
    return true;
}
